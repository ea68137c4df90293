import sys

from denota.cli import main

sys.exit(main())
