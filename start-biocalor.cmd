@echo off
rem Double-click this file on Windows. It installs biocalor into this folder, once, and opens the app.
setlocal
title biocalor
if not exist "%~dp0run.py" goto packed

rem The newest Python that all the libraries are built for; failing that, any that is not too old.
set "fits=import sys; sys.exit(sys.hexversion < 0x030B0000 or sys.maxsize < 2**32)"
set "python="
call :try py -3.14
call :try py -3.13
call :try py -3.12
call :try py -3.11
call :try python
call :try py -3
if not defined python goto missing

%python% "%~dp0run.py" serve %*
if "%errorlevel%"=="0" exit /b 0
echo.
echo biocalor has stopped. The cause is above.
goto wait

:try
if defined python exit /b
call %* -c "%fits%" <nul >nul 2>nul
if "%errorlevel%"=="0" set "python=%*"
exit /b

:packed
echo This file needs the rest of the biocalor folder beside it.
echo If it is inside a ZIP file, right-click the ZIP file, choose "Extract All", and double-click it there.
goto wait

:missing
echo biocalor needs a 64-bit Python 3.11 to 3.14, and none was found.
echo.
echo   1. Get Python 3.14 from https://www.python.org/downloads/windows/ : "Windows installer (64-bit)".
echo   2. Run it, and choose "Install Now".
echo   3. Double-click this file again.

:wait
echo.
pause
exit /b 1
