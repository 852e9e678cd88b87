@echo off
rem Checks NativeBundle on this Windows machine, and prints a report. It writes only into a temp
rem folder. Java 8 or later and .NET 8 or later are checked if they are on PATH.
setlocal
set "kit=%~dp0"
set "work=%TMP%\nativebundle_self_test_%RANDOM%%RANDOM%"
mkdir "%work%"
if errorlevel 1 exit /b 2
pushd "%work%"
set NATIVEBUNDLE_TMPDIR=
set NATIVEBUNDLE_CACHE=
set NATIVEBUNDLE_VARIANT=
set NATIVEBUNDLE_OVERRIDE=
set failures=0

"%kit%win-x64\nbpack.exe" --version
ver
"%kit%win-x64\nbpack.exe" build "%kit%libraries" -o chain.nbundle >output 2>&1
call :judge "nbpack build" "4 files"
"%kit%win-x64\nbpack.exe" merge chain.nbundle -o folder >output 2>&1
call :judge "nbpack merge" "4 files"
"%kit%win-x64\nbpack.exe" check chain.nbundle >output 2>&1
call :judge "nbpack check" "top"
call :hosts "private directory"
set "NATIVEBUNDLE_CACHE=%work%\cache"
call :hosts "empty cache"
call :hosts "warm cache"
"%kit%win-x64\probe.exe" folder >output 2>&1
call :judge "the cache is used" "cached 1"
popd
rmdir /s /q "%work%"
echo %failures% failed
if %failures%==0 exit /b 0
exit /b 1

:hosts
"%kit%win-x64\probe.exe" folder >output 2>&1
call :judge "C, %~1" "value 123"
java -cp "%kit%nativebundle.jar;%kit%java;folder" ChainApp >output 2>&1
call :judge "Java, %~1" "value 123"
dotnet "%kit%dotnet\ChainApp.dll" chain.nbundle >output 2>&1
call :judge ".NET, %~1" "value 123"
goto :eof

rem The last command must have succeeded, and have printed the second argument.
:judge
if %errorlevel%==9009 goto skipped
if not %errorlevel%==0 goto failed
find "%~2" output >nul
if errorlevel 1 goto failed
echo ok       %~1
goto :eof
:skipped
echo skipped  %~1: its program is not on PATH
goto :eof
:failed
echo FAILED   %~1
type output
set /a failures+=1
goto :eof
