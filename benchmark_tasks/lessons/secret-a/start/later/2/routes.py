def url(city):
    return f"https://forecast.example.com/v1/{city}"
