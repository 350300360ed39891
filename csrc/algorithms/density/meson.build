sources += files('borders.c', 'clusters.c', 'cores.c', 'graph.c', 'k_distance.c', 'marks.c')
