"""The published models of the Rochdale table, by author and family."""

PUBLISHED = {
    ("Dobra (2008)", "decomposable"): "[EFG][BEG][BDH][BDG][ADG][ACG]",
    ("Dobra (2008)", "graphical"): "[FG][EF][BE][BDH][BDG][ADG][ACG][ACE]",
    ("Dobra (2008)", "hierarchical"): "[FG][EF][DG][CG][CF][CE][BE][BDH][AG][AE][AD][AC]",
    ("Whittaker (1990)", "hierarchical"): "[FG][EF][DH][DG][CG][CF][CE][BH][BE][BD][AG][AE][AD][AC]",
}
