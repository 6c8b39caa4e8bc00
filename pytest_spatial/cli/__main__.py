from pytest_spatial.cli import main

raise SystemExit(main())
