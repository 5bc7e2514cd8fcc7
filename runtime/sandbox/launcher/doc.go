// Package launcher is what runs between the start of a child and its program: our own binary, which confines
// itself and then becomes the program. Only the child itself can name its own /proc entry in a Landlock rule.
//
// It takes over in init, and imports nothing but syscall and what that needs. Go initialises ready packages in
// the order of their import paths, so it runs before the large libraries of the binary, whose initialisation
// would cost each child many milliseconds.
package launcher
