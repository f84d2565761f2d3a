"""What a scripted citizen does when nothing presses."""
