name: calc
description: Mined from calc by `codebench mine`.
