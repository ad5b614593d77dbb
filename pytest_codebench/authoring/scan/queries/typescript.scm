(import_require_clause source: (string) @import)

(interface_declaration name: (_) @define)
(type_alias_declaration name: (_) @define)
(enum_declaration name: (_) @define)
