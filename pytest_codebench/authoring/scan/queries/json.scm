((string_content) @import (#match? @import "^[^ ]*[.][A-Za-z]"))
