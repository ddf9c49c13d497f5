"""`python killed_at.py EVENT TEXT N ARGUMENTS...`: `ocelot ARGUMENTS...`, under kill -9 at an exact point.

That is the Nth audit event of this name whose arguments hold the text.
"""

import os
import signal
import sys
from itertools import count

from ocelot.flows.cli import main

if __name__ == "__main__":
    (event, text, nth), seen = [sys.argv.pop(1) for _ in range(3)], count(1)

    def hook(name, arguments):
        if name == event and text in str(arguments) and next(seen) == int(nth):
            os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(hook)
    main()
