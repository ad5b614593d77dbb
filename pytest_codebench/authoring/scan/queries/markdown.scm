([(inline) (pipe_table_cell)] @inline (#match? @inline "][(]"))
