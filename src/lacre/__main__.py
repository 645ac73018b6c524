from lacre.cli.main import main

main()
