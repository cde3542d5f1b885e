"""The compositor. It shows the difference between two mouths in a picture of the first, by carrying its pixels."""
