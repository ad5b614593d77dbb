"""Verifiers that other harnesses' task formats need."""

VERIFIERS: dict[str, str] = {
    "honest": f"{__name__}.honest:HonestVerifier",
    "harbor": f"{__name__}.harbor:HarborVerifier",
    "swebench": f"{__name__}.swebench:SweBenchVerifier",
    "unchecked": f"{__name__}.unchecked:Unchecked",
}
