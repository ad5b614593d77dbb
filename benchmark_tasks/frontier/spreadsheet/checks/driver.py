from sheet import Sheet


def run(steps, rows, columns):
    sheet = Sheet(rows, columns)

    def take(method, *arguments):
        if method == "look":
            return {cell: [sheet.text(cell), sheet.value(cell)] for cell in arguments[0].split()}
        return getattr(sheet, method)(*arguments)

    return [take(*step) for step in steps]
