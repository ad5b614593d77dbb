name: own
defaults:
  limits: {turns: 12}
