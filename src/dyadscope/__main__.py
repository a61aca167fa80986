from dyadscope.cli import main

raise SystemExit(main())
