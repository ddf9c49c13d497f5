"""`python killed_at.py EVENT TEXT ARGUMENTS...`: `ocelot ARGUMENTS...`, under kill -9 at an exact point.

That is the third audit event of this name whose arguments hold the text.
"""

import os
import signal
import sys
from itertools import count

from flows.cli import main

if __name__ == "__main__":
    event, text, seen = sys.argv.pop(1), sys.argv.pop(1), count(1)

    def hook(name, arguments):
        if name == event and text in str(arguments) and next(seen) == 3:
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
    main()
