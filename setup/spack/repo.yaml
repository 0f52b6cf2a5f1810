repo:
  namespace: shakedown
