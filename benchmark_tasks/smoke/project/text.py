def initials(phrase):
    return "".join(word[0] for word in phrase.split(" "))
