sources += files('assign.c', 'medoids.c', 'screen.c', 'starts.c', 'state.c', 'swaps.c')
