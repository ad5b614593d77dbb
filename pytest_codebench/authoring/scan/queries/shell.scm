(command name: (_) @c . argument: (_) @import (#any-of? @c "source" "." "sh" "bash"))
((command_name) @import (#match? @import "/"))
(command_name (word) @use)
(function_definition name: (_) @define)
