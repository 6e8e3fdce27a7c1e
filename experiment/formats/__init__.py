"""How columns, settings and texts are added without harm to what labs have stored."""
