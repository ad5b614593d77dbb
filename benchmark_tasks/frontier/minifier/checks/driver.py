from python_minifier import minify


def minified(source, rename_globals):
    return minify(source, rename_globals=rename_globals)
