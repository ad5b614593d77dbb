(preproc_include path: (_) @import)
(call_expression function: (identifier) @use)
(function_definition) @function
