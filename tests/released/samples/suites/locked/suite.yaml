name: locked
