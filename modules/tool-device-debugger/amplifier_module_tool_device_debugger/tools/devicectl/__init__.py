"""devicectl, Xcode's tool for phones with iOS 17 or later."""
