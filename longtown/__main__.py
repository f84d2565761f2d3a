from longtown.cli.app import main

main()
