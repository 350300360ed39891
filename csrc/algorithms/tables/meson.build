sources += files('prototype_seeding.c', 'prototypes.c', 'summary.c')
