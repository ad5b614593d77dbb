from python_minifier import minify


def minified(source, options):
    return minify(source, **dict.fromkeys(options, True))
