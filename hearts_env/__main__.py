from hearts_env.cli import main

main(prog_name="hearts")
