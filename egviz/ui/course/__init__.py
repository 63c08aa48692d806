"""The pages of the course or assignment that is being served."""
