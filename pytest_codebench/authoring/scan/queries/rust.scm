(source_file
  [(function_item name: (_) @define)
   (struct_item name: (_) @define)
   (enum_item name: (_) @define)
   (trait_item name: (_) @define)])
