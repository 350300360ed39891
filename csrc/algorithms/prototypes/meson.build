sources += files('prototypes.c', 'seeding.c', 'small_table.c')
