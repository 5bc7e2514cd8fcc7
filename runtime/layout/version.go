package layout

// Version is the release of every program, image and chart of the project.
const Version = "0.1.0"
