sources += files('prototype_seeding.c', 'prototypes.c', 'quartiles.c', 'summary.c')
