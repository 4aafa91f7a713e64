from floorsweep.sweep.cli import app

app(prog_name="floorsweep")
