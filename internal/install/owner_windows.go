package install

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do: a new file inherits its folder's rights.
func keepOwner(*os.File, fs.FileInfo) {}
