"""What clusters are like, given their labels: profiles, rules, and a plane to draw them on."""
