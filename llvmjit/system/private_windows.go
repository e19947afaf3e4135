package system

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"unsafe"

	"golang.org/x/sys/windows"
)

const writing = windows.FILE_WRITE_DATA | windows.FILE_APPEND_DATA | windows.WRITE_DAC | windows.WRITE_OWNER |
	windows.GENERIC_WRITE | windows.GENERIC_ALL

// OpenPrivate opens a file for reading, if nobody but this user can have written it. It follows no link.
func OpenPrivate(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|windows.O_FILE_FLAG_OPEN_REPARSE_POINT, 0)
	if err != nil {
		return nil, err
	}
	if !isPrivate(file) {
		_ = file.Close()
		return nil, fs.ErrPermission
	}
	return file, nil
}

// MakePrivateFolder makes sure that a folder exists, and that nobody but this user can write in it.
func MakePrivateFolder(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if err := makeFolder(path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	folder, err := OpenPrivate(path)
	if err != nil {
		return err
	}
	return folder.Close()
}

// makeFolder inherits no rights, since outside a user's profile those let every user write.
func makeFolder(path string) error {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	if err != nil {
		return err
	}
	rights, err := windows.SecurityDescriptorFromString("D:P(A;OICI;FA;;;SY)(A;OICI;FA;;;BA)(A;OICI;FA;;;" + user.User.Sid.String() + ")")
	if err != nil {
		return err
	}
	name, err := windows.UTF16PtrFromString(path)
	if err != nil {
		return err
	}
	attributes := windows.SecurityAttributes{SecurityDescriptor: rights}
	attributes.Length = uint32(unsafe.Sizeof(attributes))
	return windows.CreateDirectory(name, &attributes)
}

func isPrivate(file *os.File) bool {
	wanted := windows.SECURITY_INFORMATION(windows.OWNER_SECURITY_INFORMATION | windows.DACL_SECURITY_INFORMATION)
	rights, err := windows.GetSecurityInfo(windows.Handle(file.Fd()), windows.SE_FILE_OBJECT, wanted)
	if err != nil {
		return false
	}
	owner, _, ownerErr := rights.Owner()
	list, _, listErr := rights.DACL()
	// The lack of a list lets everyone write.
	if ownerErr != nil || listErr != nil || list == nil || !isTrusted(owner) {
		return false
	}
	for k := range uint32(list.AceCount) {
		var entry *windows.ACCESS_ALLOWED_ACE
		if windows.GetAce(list, k, &entry) != nil {
			return false
		}
		grants := entry.Header.AceType != windows.ACCESS_DENIED_ACE_TYPE && entry.Header.AceFlags&windows.INHERIT_ONLY_ACE == 0
		if grants && entry.Mask&writing != 0 && !isTrusted((*windows.SID)(unsafe.Pointer(&entry.SidStart))) {
			return false
		}
	}
	return true
}

// isTrusted accepts the user, and those who can act as any user.
func isTrusted(who *windows.SID) bool {
	user, err := windows.GetCurrentProcessToken().GetTokenUser()
	return err == nil && who != nil && (who.Equals(user.User.Sid) || who.IsWellKnown(windows.WinLocalSystemSid) ||
		who.IsWellKnown(windows.WinBuiltinAdministratorsSid) || who.IsWellKnown(windows.WinCreatorOwnerRightsSid))
}
