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
set n=0
for %%p in (java.exe) do set "java=%%~$PATH:p"
for %%p in (dotnet.exe) do set "dotnet=%%~$PATH:p"

"%kit%win-x64\nbpack.exe" --version
ver
"%kit%win-x64\nbpack.exe" build "%kit%libraries" -o chain.nbundle >%n%.txt 2>&1
call :judge "nbpack build" "4 files"
"%kit%win-x64\nbpack.exe" merge chain.nbundle -o folder >%n%.txt 2>&1
call :judge "nbpack merge" "4 files"
"%kit%win-x64\nbpack.exe" check chain.nbundle >%n%.txt 2>&1
call :judge "nbpack check" "top"
call :hosts "private directory"
set "NATIVEBUNDLE_CACHE=%work%\cache"
call :hosts "empty cache"
call :hosts "warm cache"
"%kit%win-x64\probe.exe" folder >%n%.txt 2>&1
call :judge "the cache is used" "cached 1"
popd
rmdir /s /q "%work%"
echo %failures% failed
if %failures%==0 exit /b 0
exit /b 1

:hosts
"%kit%win-x64\probe.exe" folder >%n%.txt 2>&1
call :judge "C, %~1" "value 123"
if defined java call :java "Java, %~1"
if not defined java echo skipped  Java, %~1: there is no java on PATH
if defined dotnet call :dotnet ".NET, %~1"
if not defined dotnet echo skipped  .NET, %~1: there is no dotnet on PATH
goto :eof

:java
"%java%" -cp "%kit%nativebundle.jar;%kit%java;folder" ChainApp >%n%.txt 2>&1
call :judge %1 "value 123"
goto :eof

:dotnet
"%dotnet%" "%kit%dotnet\ChainApp.dll" chain.nbundle >%n%.txt 2>&1
call :judge %1 "value 123"
goto :eof

rem The last command must have succeeded, and have printed the second argument. Each has a file of
rem its own, and it is copied, since a process that it has started may still have that open.
:judge
set status=%errorlevel%
copy %n%.txt copy.txt >nul
set /a n+=1
if not %status%==0 goto failed
find "%~2" copy.txt >nul
if errorlevel 1 goto failed
echo ok       %~1
goto :eof
:failed
echo FAILED   %~1
type copy.txt
set /a failures+=1
goto :eof
