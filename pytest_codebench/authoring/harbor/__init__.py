"""Our tasks as Harbor's folders. `export` writes them; `grader` runs in each one's test container."""
