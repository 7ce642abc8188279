from gcsa_lite.cli import main

main()
