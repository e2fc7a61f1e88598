"""Holds one file, because lldb puts the folder of an imported script on its Python path."""
