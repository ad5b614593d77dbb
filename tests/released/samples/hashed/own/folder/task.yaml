# Its workspace holds this file, which is no part of the hash.
prompt: Do it.
workspace: .
verify: "file_exists:a"
