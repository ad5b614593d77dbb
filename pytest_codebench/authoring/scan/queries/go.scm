(function_declaration name: (_) @define)
(method_declaration name: (_) @define)
(type_spec name: (_) @define)
