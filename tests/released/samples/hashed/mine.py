def act(context):
    return ""
