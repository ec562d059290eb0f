from coopmc.cli.main import main

raise SystemExit(main())
