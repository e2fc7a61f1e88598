"""What runs inside lldb's own Python, in our lldb-dap and in a person's lldb alike.

Xcode's Python is 3.9 and has none of our dependencies. So this package uses that syntax, the
standard library and `lldb`, and imports nothing from outside itself.
"""

from typing import Any

Json = dict[str, Any]  # as in core/documents.py, which this package cannot import
