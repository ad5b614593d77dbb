[(import_statement) (import_from_statement)] @statement

(module
  [(function_definition name: (_) @define)
   (class_definition name: (_) @define)
   (decorated_definition (_ name: (_) @define))])
