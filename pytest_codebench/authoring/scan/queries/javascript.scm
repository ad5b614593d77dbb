(import_statement source: (string) @import)
(export_statement source: (string) @import)
(call_expression
  function: [(import) (identifier)] @f
  arguments: (arguments . (string) @import)
  (#any-of? @f "require" "import"))

(import_specifier name: (identifier) @use)
(shorthand_property_identifier_pattern) @use

(function_declaration name: (_) @define)
(class_declaration name: (_) @define)
(export_statement (lexical_declaration (variable_declarator name: (identifier) @define)))
(program (lexical_declaration (variable_declarator name: (identifier) @define value: (arrow_function))))
