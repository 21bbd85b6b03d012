; Installs nbmail for the current user. installers/build.py defines VERSION, FOLDER, ICON and INSTALLER.
; The user's data lies elsewhere, in %LOCALAPPDATA%\nbmail, and nothing here touches it.

; Debian's NSIS can make a 64-bit installer, which is all that a plain wine64 runs. That of Windows cannot.
!if /FileExists "${NSISDIR}/Stubs/lzma_solid-amd64-unicode"
  Target amd64-unicode
!else
  Unicode true
!endif
Name "nbmail"
OutFile "${INSTALLER}"
InstallDir "$LOCALAPPDATA\Programs\nbmail"
RequestExecutionLevel user
ManifestDPIAware true
SetCompressor /SOLID lzma
SetCompressorDictSize 32
BrandingText "nbmail ${VERSION}"

!define UNINSTALL_KEY "Software\Microsoft\Windows\CurrentVersion\Uninstall\nbmail"
!define HOST_KEY "Software\Mozilla\NativeMessagingHosts\nbmail"
!define RUN_KEY "Software\Microsoft\Windows\CurrentVersion\Run"
!define APPROVAL_KEY "Software\Microsoft\Windows\CurrentVersion\Explorer\StartupApproved\Run"
InstallDirRegKey HKCU "${UNINSTALL_KEY}" "InstallLocation"

!include MUI2.nsh
!include FileFunc.nsh
!define MUI_ICON "${ICON}"
!define MUI_UNICON "${ICON}"
!define MUI_WELCOMEPAGE_TEXT "$(WELCOME)"
!define MUI_FINISHPAGE_RUN "$INSTDIR\nbmail-window.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "$(DATA_STAYS)"
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English
!insertmacro MUI_LANGUAGE SimpChinese

LangString WELCOME ${LANG_ENGLISH} "nbmail sorts spam from good mail, on this computer.$\n$\nIt is installed for you alone, and needs no administrator. Labels from an earlier version stay as they are."
LangString WELCOME ${LANG_SIMPCHINESE} "nbmail 在本机区分垃圾邮件和正常邮件。$\n$\n它只为你一人安装，无需管理员权限。旧版本的标记会原样保留。"
LangString DATA_STAYS ${LANG_ENGLISH} "The program is removed. Your labels, settings and copies of accounts stay in $LOCALAPPDATA\nbmail."
LangString DATA_STAYS ${LANG_SIMPCHINESE} "将移除本程序。你的标记、设置和账户副本会保留在 $LOCALAPPDATA\nbmail。"
LangString RUNNING ${LANG_ENGLISH} "nbmail is running. Choose Quit in its File menu, or in the menu of its icon beside the clock. Close Thunderbird too if it uses nbmail, and try again."
LangString RUNNING ${LANG_SIMPCHINESE} "nbmail 正在运行。请在它的“文件”菜单或时钟旁图标的菜单中选择“退出”。如果 Thunderbird 在使用 nbmail，也请关闭，然后重试。"

VIProductVersion "${VERSION}.0"
VIAddVersionKey /LANG=0 ProductName "nbmail"
VIAddVersionKey /LANG=0 FileDescription "nbmail"
VIAddVersionKey /LANG=0 FileVersion "${VERSION}"
VIAddVersionKey /LANG=0 LegalCopyright ""

!macro ForEachProgram ACTION
  !insertmacro ${ACTION} nbmail
  !insertmacro ${ACTION} nbmail-window
  !insertmacro ${ACTION} nbmail-filter
  !insertmacro ${ACTION} nbmail-host
!macroend

; A program that runs cannot be opened for writing, and would be left with half of its files.
!macro WaitUntilClosed NAME
  ${DoWhile} ${FileExists} "$INSTDIR\${NAME}.exe"
    ClearErrors
    FileOpen $0 "$INSTDIR\${NAME}.exe" a
    ${IfNot} ${Errors}
      FileClose $0
      ${Break}
    ${EndIf}
    ${IfNot} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "$(RUNNING)" /SD IDCANCEL IDRETRY`
      SetErrorLevel 2
      Quit
    ${EndIf}
  ${Loop}
!macroend

!macro DeleteProgram NAME
  Delete "$INSTDIR\${NAME}.exe"
!macroend

; Only what an installer put there goes, since /D= may have named a folder with other files.
!macro RemoveFiles
  !insertmacro ForEachProgram WaitUntilClosed
  ${If} ${FileExists} "$INSTDIR\_internal\nbmail\*"
    RMDir /r "$INSTDIR\_internal"
  ${EndIf}
  !insertmacro ForEachProgram DeleteProgram
!macroend

Section
  !insertmacro RemoveFiles
  SetOutPath "$INSTDIR"
  File /r "${FOLDER}\*"
  WriteUninstaller "$INSTDIR\uninstall.exe"
  CreateShortcut /NoWorkingDir "$SMPROGRAMS\nbmail.lnk" "$INSTDIR\nbmail-window.exe"

  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayName "nbmail"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayVersion "${VERSION}"
  WriteRegStr HKCU "${UNINSTALL_KEY}" DisplayIcon "$INSTDIR\nbmail-window.exe"
  WriteRegStr HKCU "${UNINSTALL_KEY}" InstallLocation "$INSTDIR"
  WriteRegStr HKCU "${UNINSTALL_KEY}" UninstallString '"$INSTDIR\uninstall.exe"'
  WriteRegStr HKCU "${UNINSTALL_KEY}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoModify 1
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" NoRepair 1
  ${GetSize} "$INSTDIR" "/S=0K" $0 $1 $2
  WriteRegDWORD HKCU "${UNINSTALL_KEY}" EstimatedSize $0
SectionEnd

Section Uninstall
  !insertmacro RemoveFiles
  Delete "$INSTDIR\THIRD-PARTY-NOTICES.txt"
  Delete "$INSTDIR\uninstall.exe"
  RMDir "$INSTDIR"
  Delete "$SMPROGRAMS\nbmail.lnk"
  DeleteRegValue HKCU "${RUN_KEY}" "nbmail"
  DeleteRegValue HKCU "${APPROVAL_KEY}" "nbmail"
  DeleteRegKey HKCU "${HOST_KEY}"
  DeleteRegKey HKCU "${UNINSTALL_KEY}"
SectionEnd
